// A participant's groups, saved after every change and in order.

export class Arrangement {
  #saving = Promise.resolve();
  #window = Math.random().toString(36);
  #changes = 0;
  #changesSaved = 0;

  constructor({ ids, arrangement }, save) {
    Object.assign(this, arrangement, { ids, save, groups: arrangement.groups.map((g) => g.ids) });
  }

  unplaced() {
    const placed = new Set(this.groups.flat());
    return this.ids.filter((id) => !placed.has(id));
  }

  isSaved() {
    return this.#changesSaved === this.#changes;
  }

  /** `target` is a group's place, the place after the last for a new group, or null for none. */
  move(ids, target) {
    const groups = [...this.groups, []].map((group) => group.filter((id) => !ids.includes(id)));
    groups[target]?.push(...ids);
    this.groups = groups.filter((group) => group.length);
    this.#changes += 1;
  }

  /** Each save sends all the groups, so it also makes up for any that failed. */
  store({ finishing } = {}) {
    const send = async () => {
      const finished = Boolean(finishing) || this.finished;
      const groups = this.groups.map((ids) => ({ ids }));
      const changes = this.#changes;
      const body = { groups, finished, revision: this.revision, window: this.#window };
      this.revision = (await this.save("arrangement", body)).revision;
      this.#changesSaved = changes;
      this.finished = finished;
    };
    return (this.#saving = this.#saving.then(send, send));
  }
}
