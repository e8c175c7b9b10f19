// The prompts of a visit: which comes next, and when a poor take is asked for again.

const RETRIES = 2;
const FLAGS = { silent: "quiet" };

export class Script {
  /** The prompt and id of the last take that was kept. */
  last;
  #tries = 0;
  #kept = {};

  /** `unsent` are this speaker's takes that the server's plan does not count yet. */
  constructor({ prompts, done }, unsent) {
    this.prompts = [...prompts];
    this.total = done + prompts.length;
    for (const { fields } of unsent) {
      const answered = (each) => each.transcript === fields.transcript && each.replaces === fields.replaces;
      const at = this.prompts.findIndex(answered);
      if (at >= 0) this.prompts.splice(at, 1);
    }
  }

  get current() {
    return this.prompts[0];
  }

  get done() {
    return this.total - this.prompts.length;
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
    const { transcript, replaces, after_feedback } = this.current;
    return { transcript, replaces, after_feedback, flags: FLAGS[problem] ?? problem };
  }

  advance(id) {
    this.last = { prompt: this.current, id };
    this.skip();
  }

  skip() {
    this.prompts.shift();
    this.#tries = 0;
  }

  get canRedo() {
    return Boolean(this.last) && this.current?.replaces !== this.last.id;
  }

  redo() {
    this.prompts.unshift({ ...this.last.prompt, replaces: this.last.id });
    this.#tries = 0;
  }
}
