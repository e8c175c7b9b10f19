// The prompts of a visit: which comes next, and when a poor take is asked for again.

const RETRIES = 2;
const FLAGS = { silent: "quiet" };

/** Remove from a list the first prompt that asks for the same as `wanted`. Returns it, or false. */
function takeOut(prompts, wanted) {
  const at = prompts.findIndex((each) => each.transcript === wanted.transcript && each.replaces === wanted.replaces);
  return at >= 0 && prompts.splice(at, 1)[0];
}

export class Script {
  prompts = [];
  total = 0;
  /** The prompt and id of the last take that was kept. */
  last;
  #skipped = [];
  #tries = 0;
  #kept = {};

  /**
   * Follow the server's plan, which may have changed on another device. Prompts that are still wanted keep their
   * order. `unsent` are this speaker's takes that the plan does not count yet.
   */
  follow({ prompts, done }, unsent) {
    const wanted = [...prompts];
    const stillWanted = (list) => list.map((each) => (each.ownRedo ? each : takeOut(wanted, each))).filter(Boolean);
    for (const { fields } of unsent) takeOut(wanted, fields);
    this.#skipped = stillWanted(this.#skipped);
    this.prompts = stillWanted(this.prompts).concat(wanted);
    this.total = done + prompts.length;
  }

  get current() {
    return this.prompts[0];
  }

  /** A skipped prompt is not done. */
  get done() {
    return Math.max(this.total - this.prompts.length - this.#skipped.length, 0);
  }

  /**
   * Whether to keep a take. A problem gets two more tries, and fewer each time that trying has not helped, so that
   * someone in a poor room can finish. Silence always gets its tries.
   */
  accepts(problem) {
    if (!problem) return true;
    const failed = problem === "silent" ? 0 : (this.#kept[problem] ?? 0);
    if (this.#tries++ < RETRIES - failed) return false;
    this.#kept[problem] = failed + 1;
    return true;
  }

  /** What the server is told of a take of the current prompt. */
  fields(problem) {
    const { transcript, text, replaces, after_feedback } = this.current;
    return { transcript, prompt: text, replaces, after_feedback, flags: FLAGS[problem] ?? problem };
  }

  advance(id) {
    this.last = { prompt: this.prompts.shift(), id };
    this.#tries = 0;
  }

  skip() {
    const prompt = this.prompts.shift();
    if (!prompt.ownRedo) this.#skipped.push(prompt);
    this.#tries = 0;
  }

  get canRedo() {
    return Boolean(this.last) && this.current?.replaces !== this.last.id;
  }

  redo() {
    this.prompts.unshift({ ...this.last.prompt, replaces: this.last.id, ownRedo: true });
    this.#tries = 0;
  }
}
