// A chapter's three buttons. This much runs on every copy of the book, also from file://;
// the rest is loaded when the reader goes live.
(() => {
  "use strict";
  const script = document.currentScript;
  const book = new URL("../", script.src);
  const server = new URL("../", book);
  const page = script.dataset.page;

  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
  }

  function button(className, label, action) {
    const made = element("button", `live-button ${className}`, label);
    made.type = "button";
    made.addEventListener("click", action);
    return made;
  }

  const notice = element("div", "live-notice");
  notice.setAttribute("role", "alert");

  // Shows a message under the buttons; with no arguments, takes it away.
  function tell(...parts) {
    notice.replaceChildren();
    if (parts.length) notice.append(element("p", "", ...parts), button("", "Close", () => tell()));
  }

  // Whether `everystep serve` is behind this page and knows the reader. If not, says what to do.
  async function isServed() {
    const code = (text) => element("code", "", text);
    const answer = location.hostname.match(/^(127\.0\.0\.1|localhost)$/)
      && book.pathname === "/book/"
      && await fetch(new URL("api/status", server), { cache: "no-store" }).catch(() => null);
    if (answer && answer.ok) return true;
    if (answer && answer.status === 403) {
      tell("The server needs its token. Open the address that ", code("everystep serve"),
        " printed.");
    } else {
      tell("Running the cells needs Python on your machine. Run ", code("everystep serve"),
        " (or ", code("make serve"), " in a checkout) and open the address that it prints.");
    }
    return false;
  }

  async function goLive() {
    start.disabled = true;
    try {
      if (!(await isServed())) return;
      tell();
      const { activate } = await import(new URL("live-page.js", script.src));
      await activate({ book, server, page, element, button, tell, isServed });
      start.hidden = true;
    } catch (error) {
      tell(`The page could not go live: ${error.message ?? error}`);
    } finally {
      start.disabled = false;
    }
  }

  async function openLab() {
    if (await isServed()) window.open(new URL(`lab/tree/${page}.ipynb`, server), "_blank");
  }

  const start = button("live-start", "Run live", goLive);
  start.title = "Edit and run the cells of this page";
  const lab = button("live-lab", "JupyterLab", openLab);
  lab.title = "Open this chapter in JupyterLab";
  const download = element("a", "live-button live-download", "Download");
  download.title = "Download this chapter as a notebook";
  download.href = new URL(`${page}.ipynb`, book);
  download.download = `${page.split("/").pop()}.ipynb`;

  const buttons = element("div", "live-buttons", start, lab, download);
  document.querySelector(".article-header-buttons").prepend(buttons);
  document.querySelector(".bd-header-article").append(notice);
})();
