/** One image at full size, with its labels, its report, its copies and the patient's other studies. */
class Detail {
  viewer = new Viewer();
  imageId = null;
  #withImages;

  constructor(withImages) {
    this.#withImages = withImages;
  }

  async show(imageId) {
    if (imageId === this.imageId) return;
    this.imageId = imageId;
    if (imageId === null) return byId("detail").close();
    const details = await (await request(`/details?image=${encodeURIComponent(imageId)}`)).json();
    if (imageId !== this.imageId || !requireCurrent(details)) return;
    this.#describe(details);
    if (!byId("detail").open) byId("detail").showModal();
    byId("about").focus();
    byId("about").scrollTop = 0;
    if (this.#withImages) await this.#showPicture(details.tile);
  }

  async #showPicture(tile) {
    if (!tile.pictured) return this.viewer.explain(`The build stored no image for this row: ${inWords(tile.status).toLowerCase()}.`);
    this.viewer.show(null);
    const picture = await servedPicture(setup.firstKey + tile.key).then(decoded).catch((error) => error);
    if (tile.image_id !== this.imageId) return;
    if (picture instanceof Error) this.viewer.explain(picture.message);
    else this.viewer.show(picture);
  }

  #describe({ tile, findings, models, facts, report, copies, studies }) {
    const row = (tag, cells, className = "") => element("tr", { className }, ...cells.map((cell) => element(tag, {}, cell)));
    const findingRow = ({ title, label, doubted, weak, probabilities }) => {
      const remarks = [label, doubted && "doubted", weak && "audit weak"].filter(Boolean).join(", ");
      return row("td", [title, remarks, ...probabilities.map((each) => each?.toFixed(2) ?? "–")], label);
    };
    const cards = (tiles) => element("ul", { className: "grid" }, ...tiles.map((other) => card(other, this.#withImages)));
    const section = (title, ...content) => element("section", {}, element("h3", {}, title), ...content);
    const patient = element("a", { href: `#${new URLSearchParams({ patient: tile.patient_id })}` }, "Show all of this patient");
    const terms = [...facts, ["Examination", patientOf(tile) || "unknown"]];
    byId("image-id").textContent = tile.image_id;
    byId("patient").textContent = patientOf(tile);
    byId("choose").dataset.image = tile.image_id;
    byId("about").replaceChildren(
      element("p", { className: "marks" }, ...badges(tile)),
      element("table", {}, row("th", ["Finding", "Label", ...models]), ...findings.map(findingRow)),
      ...(report ? [section("Report", element("blockquote", { id: "report" }, report))] : []),
      ...(copies.length ? [section("Copies", cards(copies))] : []),
      section("The patient's other studies", ...(studies.length ? [cards(studies), patient] : ["None"])),
      element("dl", {}, ...terms.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, `${value}`)])),
    );
  }
}
