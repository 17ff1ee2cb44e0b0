// A participant's groups, saved after every change and in order.

export class Arrangement {
  #saving = Promise.resolve();

  constructor({ ids, arrangement }, save) {
    Object.assign(this, arrangement, { ids, save });
  }

  unplaced() {
    const placed = new Set(this.groups.flat());
    return this.ids.filter((id) => !placed.has(id));
  }

  /** `target` is a group's place, the place after the last for a new group, or null for none. */
  move(ids, target) {
    const groups = [...this.groups, []].map((group) => group.filter((id) => !ids.includes(id)));
    groups[target]?.push(...ids);
    this.groups = groups.filter((group) => group.length);
  }

  /** Each save sends all the groups, so it also makes up for any that failed. */
  store(finished) {
    const send = async () => {
      const { groups, revision } = this;
      this.revision = (await this.save("arrangement", { groups, finished, revision })).revision;
      this.finished = finished;
    };
    return (this.#saving = this.#saving.then(send, send));
  }
}
