// The cells of a live page, and the order in which they run.

const OUTPUTS = ["stream", "display_data", "execute_result", "error"];

// Runs a cell as it would run in the book: after the cells above it, and before those below.
export class Chapter extends EventTarget {
  cells = [];
  progress = "";
  #kernel; #tell;
  #history = []; // What the kernel has run, in order: {cell, source, passed}.
  #queue = Promise.resolve();
  #waiting = 0;
  #turn = 0; // Goes up to call off whatever has been asked for.
  #giveUp = () => {};

  constructor(kernel, tell) {
    super();
    this.#kernel = kernel;
    this.#tell = tell;
    kernel.addEventListener("reset", () => {
      this.#turn += 1;
      this.#history = [];
      this.#giveUp();
    });
  }

  get isRunning() {
    return this.#waiting > 0;
  }

  run(cell) {
    const turn = this.#turn;
    cell.state = "waiting";
    this.#count(+1);
    this.#queue = this.#queue.then(() => this.#runUpTo(cell, turn)).catch(console.error).then(() => {
      if (cell.state === "waiting") cell.state = "";
      this.#count(-1);
    });
  }

  interrupt() {
    this.#turn += 1;
    this.#kernel.interrupt();
  }

  async #runUpTo(target, turn) {
    if (!(await this.#kernel.isUsable())) {
      this.#tell("The kernel is gone. Press Restart for a new one; your edits are kept.");
      return;
    }
    this.#tell();
    const plan = this.#plan(target);
    for (const [done, cell] of plan.entries()) {
      if (turn !== this.#turn) return;
      this.progress = plan.length > 1 ? `: cell ${done + 1} of ${plan.length}` : "";
      this.dispatchEvent(new Event("change"));
      if (!(await this.#execute(cell, cell !== target))) {
        if (cell !== target && turn === this.#turn) {
          this.#tell("A cell further up failed, so the one you asked for did not run.");
          cell.reveal();
        }
        return;
      }
    }
  }

  // The cells to run. Later cells reuse names, so going back up means starting from the top.
  #plan(target) {
    const needed = this.above(target);
    const last = this.#history.at(-1);
    if (last && (last.cell === target || !last.passed)) this.#history.pop();
    const inOrder = this.#history.every(
      ({ cell, source }, n) => cell === needed[n] && source === cell.source,
    );
    if (!inOrder) this.#history = [];
    return [...needed.slice(this.#history.length), target];
  }

  async #execute(cell, inPassing) {
    const entry = { cell, source: cell.source, passed: false };
    if (!cell.isExercise) this.#history.push(entry);
    const calledOff = new Promise((resolve) => { this.#giveUp = resolve; });
    entry.passed = await cell.execute(calledOff, inPassing);
    return entry.passed;
  }

  // The cells that this one builds on. A reader's attempt at an exercise is never one of them.
  above(cell) {
    return this.cells.slice(0, cell.number).filter((other) => !other.isExercise);
  }

  #count(change) {
    this.#waiting += change;
    this.progress = "";
    this.dispatchEvent(new Event("change"));
  }
}

// One code cell. Its box is missing if the page leaves the cell out, its editor if only the code.
export class Cell {
  #thebe; #chapter; #box; #output; #note;
  #hasFailed = false;
  #ranWith; // Its own code and that above it, when the output on show was made.

  constructor(notebook, number, tags, chapter, { element, button }) {
    this.number = number;
    this.isExercise = tags.includes("exercise");
    this.#chapter = chapter;
    this.#thebe = notebook.cells[number];
    this.#box = document.querySelector(`div.cell.tag_cell-${number}`) ?? element("div", "");
    this.#output = element("div", "live-output");
    this.#note = element("span", "live-note");

    const label = /\bslider\(/.test(this.source) ? "Run for the sliders" : "Run";
    const run = button("live-run", label, () => chapter.run(this));
    run.title = "Run this cell, after those above it (Shift-Enter)";
    const controls = element("div", "live-controls", run, this.#note);
    const input = this.#box.querySelector(":scope > :is(.cell_input, details.above-input)");
    if (input) input.after(controls);
    else this.#box.prepend(controls);
    this.#box.append(this.#output);
    this.#box.classList.add("live-cell");
    this.#mountEditor(notebook);
  }

  get source() {
    return this.#thebe.source;
  }

  get state() {
    return this.#box.dataset.state;
  }

  // "waiting", "running", "passed", "failed", or "" for the output that the book was built with.
  set state(state) {
    this.#box.dataset.state = state;
    this.#explain();
  }

  // Run in passing, a cell keeps an output that is still good: typesetting takes longer than
  // running, and the page would shift under the reader.
  async execute(calledOff, inPassing) {
    const keep = inPassing && !this.#whyOutdated() && !this.#hasFailed;
    this.#ranWith = this.#code();
    this.state = "running";
    const run = keep ? this.#runQuietly() : this.#runOnShow();
    const passed = await Promise.race([run.catch(() => false), calledOff]);
    this.#hasFailed = !passed;
    this.state = passed ? "passed" : "failed";
    return Boolean(passed);
  }

  async #runOnShow() {
    this.#box.style.minHeight = `${this.#box.offsetHeight}px`; // The page below holds still.
    this.#dropBuiltOutput();
    const result = await this.#thebe.execute();
    window.MathJax.startup.promise.then(() => { this.#box.style.minHeight = ""; });
    return Boolean(result) && !result.error;
  }

  async #runQuietly() {
    const outputs = [];
    const future = this.#thebe.session.kernel.requestExecute(
      { code: this.source, allow_stdin: false },
    );
    future.onIOPub = ({ header: { msg_type: type }, content }) => {
      if (OUTPUTS.includes(type)) outputs.push({ output_type: type, ...content });
    };
    if ((await future.done).content.status === "ok") return true;
    this.#dropBuiltOutput();
    this.#thebe.render(outputs);
    return false;
  }

  #dropBuiltOutput() {
    this.#box.querySelectorAll(".cell_output, details.below-input").forEach((old) => old.remove());
  }

  reveal() {
    this.#box.closest("details")?.setAttribute("open", "");
    this.#box.scrollIntoView({ block: "center" });
  }

  #mountEditor(notebook) {
    const code = this.#box.querySelector(".cell_input > div");
    if (!code) {
      this.#thebe.attachToDOM(this.#output);
      return;
    }
    const codeMirrorConfig = { lineNumbers: false, indentUnit: 4, viewportMargin: Infinity };
    const place = { id: this.#thebe.id, placeholders: { source: code, output: this.#output } };
    window.thebe.renderAllCells({ codeMirrorConfig }, notebook, [place]);
    const editor = this.#box.querySelector(".CodeMirror").CodeMirror;
    editor.setOption("screenReaderLabel", `Code cell ${this.number + 1}`);
    editor.addKeyMap({
      "Shift-Enter": () => this.#chapter.run(this),
      "Tab": () => editor.execCommand(editor.somethingSelected() ? "indentMore" : "insertSoftTab"),
      "Shift-Tab": () => editor.execCommand("indentLess"),
      "Esc": () => this.#box.querySelector(".live-run").focus(),
    });
    editor.on("beforeChange", () => this.#chapter.cells.forEach((cell) => cell.#remember()));
    editor.on("change", () => this.#chapter.cells.forEach((cell) => cell.#explain()));
    editor.refresh();
    // An editor cannot measure itself while it is folded away.
    document.addEventListener("toggle", (event) => {
      if (event.target.contains(this.#box) || this.#box.contains(event.target)) editor.refresh();
    }, true);
  }

  #code() {
    const above = this.#chapter.above(this).map((cell) => cell.source);
    return { own: this.source, above: JSON.stringify(above) };
  }

  // Before the first edit, what is on show was made by the code as it stands.
  #remember() {
    this.#ranWith ??= this.#code();
  }

  // An output must never seem to vouch for code that did not produce it.
  #whyOutdated() {
    const now = this.#code();
    const then = this.#ranWith ?? now;
    if (then.own !== now.own) return "Edited since it ran";
    return then.above === now.above ? "" : "Code above has changed since this ran";
  }

  #explain() {
    const outdated = this.#whyOutdated();
    const doing = { waiting: "Waiting for the cells above…", running: "Running…" }[this.state];
    const done = { passed: "Ran", failed: "Stopped" }[this.state];
    const note = doing ?? (outdated || (done ?? ""));
    if (this.#note.textContent !== note) this.#note.textContent = note;
    this.#box.classList.toggle("live-outdated", Boolean(outdated));
  }
}
