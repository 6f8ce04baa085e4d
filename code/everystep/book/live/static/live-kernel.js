// One kernel for the page. Its state is "starting", "ready", "busy" or "gone".
// Events: "change" of state, "reset" when it has lost its variables, "trouble" with a message.
export class Kernel extends EventTarget {
  state = "starting";
  #config; #notebook; #folder; #server; #session; #started;

  constructor(config, notebook, page) {
    super();
    this.#config = config;
    this.#notebook = notebook;
    this.#folder = page.replace(/[^/]*$/, "");
    // Thebe rejects, unasked, when a lost kernel is let go while it is still trying to reconnect.
    window.addEventListener("unhandledrejection", (event) => {
      if (event.reason?.message?.startsWith("Kernel connection")) event.preventDefault();
    });
  }

  // True once cells can run; false if the kernel is gone.
  async isUsable() {
    await this.#started;
    return this.state !== "gone";
  }

  interrupt() {
    return this.#session?.kernel?.interrupt();
  }

  // A new kernel each time, so that the same button serves when the old one is gone.
  restart() {
    this.#started = Promise.resolve(this.#started).then(() => this.#start());
  }

  // Ends the kernel, by a request that outlives the page.
  abandon() {
    const session = this.#session;
    this.#session = undefined;
    if (session) {
      const xsrf = document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? "";
      const address = new URL(`api/sessions/${session.id}`, this.#config.serverSettings.baseUrl);
      fetch(address, { method: "DELETE", keepalive: true, headers: { "X-XSRFToken": xsrf } })
        .catch(() => {})
        .then(() => session.dispose());
    }
    this.dispatchEvent(new Event("reset"));
    this.#enter("gone");
  }

  async #start() {
    if (this.#server) this.abandon();
    this.#enter("starting");
    try {
      this.#server?.dispose();
      this.#server = window.thebeCore.api.connectToJupyter(this.#config);
      // A path of its own, or the page would share its kernel with JupyterLab and other tabs.
      const path = `${this.#folder}live-${crypto.randomUUID()}.ipynb`;
      const options = { path, kernelName: "python3" };
      const session = await this.#server.startNewSession(this.#notebook.rendermime, options);
      this.#session = session;
      // Thebe would fetch require.js from a CDN. The standard widgets are in its bundle already.
      session.manager._loader = { requested: true, ready: Promise.resolve() };
      await this.#answers(session.kernel);
      this.#notebook.attachSession(session);
      this.#watch(session);
      this.#enter("ready");
    } catch (error) {
      this.#lose(`No kernel started: ${error.message ?? error}`);
    }
  }

  // Nothing runs until the kernel has answered: output sent before that would be lost.
  #answers(kernel) {
    return new Promise((resolve, reject) => {
      kernel.info.then(resolve);
      kernel.disposed.connect(() => reject(new Error("it died while starting.")));
    });
  }

  #watch(session) {
    const follow = ({ status, connectionStatus }) => {
      if (session !== this.#session) return;
      if (["dead", "terminating", "restarting", "autorestarting"].includes(status)) {
        this.#lose("The kernel has died. Press Restart for a new one; your edits are kept.");
      } else if (connectionStatus !== "connected") {
        this.#lose("The kernel is out of reach. Press Restart for a new one; your edits are kept.");
      } else {
        this.#enter(status === "busy" ? "busy" : "ready");
      }
    };
    session.kernel.statusChanged.connect(follow);
    session.kernel.connectionStatusChanged.connect(follow);
  }

  #lose(message) {
    this.abandon();
    this.dispatchEvent(new CustomEvent("trouble", { detail: message }));
  }

  #enter(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}
