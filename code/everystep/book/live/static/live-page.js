// The page gone live: Thebe is loaded, the cells become editors, and a bar shows the kernel.
import { Cell, Chapter } from "./live-cells.js";
import { Kernel } from "./live-kernel.js";

const STATES = {
  starting: "Kernel starting",
  ready: "Kernel ready",
  busy: "Kernel busy",
  gone: "Kernel gone",
};

export async function activate(ui) {
  const [saved] = await Promise.all([fetchNotebook(ui), loadThebe(ui.server)]);
  const { api } = window.thebeCore;
  const config = api.makeConfiguration({
    serverSettings: { baseUrl: ui.server.href, token: "", appendToken: false },
    mathjaxUrl: "on the page already",
    mathjaxConfig: "",
  });
  const rendermime = api.makeRenderMimeRegistry(config.mathjax);
  Object.defineProperty(rendermime, "latexTypesetter", { value: { typeset } });
  window.MathJax.Hub = { Queue: ([, , label]) => typeset(label) }; // Widgets speak MathJax 2.

  const blocks = saved.map(({ source }, n) => ({ id: `cell-${n}`, source: source.join("") }));
  const notebook = api.setupNotebookFromBlocks(blocks, config, rendermime);
  const kernel = new Kernel(config, notebook, ui.page);
  const chapter = new Chapter(kernel, ui.tell);
  chapter.cells = saved.map(
    (cell, n) => new Cell(notebook, n, cell.metadata.tags ?? [], chapter, ui),
  );
  mountBar(ui, kernel, chapter);
  window.addEventListener("pagehide", () => kernel.abandon());
  kernel.restart();
}

// The notebook, and not the page, has the code: a page may leave cells out.
async function fetchNotebook({ book, page }) {
  const answer = await fetch(new URL(`${page}.ipynb`, book));
  if (!answer.ok) throw new Error(`the notebook was not found (${answer.status}).`);
  return (await answer.json()).cells.filter((cell) => cell.cell_type === "code");
}

function loadThebe(server) {
  const load = (tag, properties) => new Promise((onload, reject) => {
    const onerror = () => reject(new Error("Thebe did not load."));
    document.head.append(
      Object.assign(document.createElement(tag), properties, { onload, onerror }),
    );
  });
  return Promise.all([
    load("link", { rel: "stylesheet", href: new URL("thebe/thebe.css", server) }),
    load("script", { src: new URL("thebe/index.js", server) }),
  ]);
}

// MathJax takes one job at a time.
function typeset(node) {
  const { startup } = window.MathJax;
  node.classList.add("mathjax_process");
  startup.promise = startup.promise
    .then(() => window.MathJax.typesetPromise([node]))
    .catch(console.error);
}

function mountBar({ element, button, tell, isServed }, kernel, chapter) {
  const status = element("span", "live-status");
  status.setAttribute("role", "status");
  const interrupt = button("live-interrupt", "Interrupt", () => chapter.interrupt());
  const restart = button("live-restart", "Restart", async () => {
    if (!(await isServed())) return;
    tell();
    kernel.restart();
  });
  const bar = element("div", "live-bar", status, interrupt, restart);
  const show = () => {
    const state = kernel.state === "ready" && chapter.isRunning ? "busy" : kernel.state;
    bar.dataset.state = state;
    status.textContent = STATES[state] + (state === "busy" ? chapter.progress : "");
    interrupt.disabled = state !== "busy";
  };
  kernel.addEventListener("change", show);
  chapter.addEventListener("change", show);
  kernel.addEventListener("trouble", (event) => tell(event.detail));
  document.body.append(bar);
}
