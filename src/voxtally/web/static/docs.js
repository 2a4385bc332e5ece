// The API reference, drawn from openapi.json.

import { attempt, element } from "./dom.js";

/** Text in which `backticks` mark code. */
const prose = (text = "") => text.split("`").map((piece, index) => (index % 2 ? element("code", {}, piece) : piece));

attempt(async () => {
  const api = await (await fetch("openapi.json")).json();
  const resolve = (schema) => (schema?.$ref ? api.components.schemas[schema.$ref.split("/").at(-1)] : schema);

  function typeOf(reference) {
    const schema = resolve(reference);
    if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
    if (schema.enum) return schema.enum.join(", ");
    if (schema.contentMediaType) return "file";
    if (schema.items) return `list of ${typeOf(schema.items)}`;
    if (schema.properties) return `{${Object.keys(schema.properties).join(", ")}}`;
    if (schema.additionalProperties?.$ref) return `object of ${typeOf(schema.additionalProperties)}`;
    return schema.minimum !== undefined && schema.maximum < 1e6
      ? `${schema.minimum} to ${schema.maximum}`
      : schema.type;
  }

  function fields(title, schema, isInput) {
    const rows = Object.entries(schema?.properties ?? {}).map(([name, field]) => {
      const note = schema.required?.includes(name)
        ? "; required"
        : field.default === undefined
          ? ""
          : `; default ${JSON.stringify(field.default)}`;
      const kind = element("dd", { className: "quiet" }, typeOf(field) + (isInput ? note : ""));
      return element(
        "div",
        {},
        element("dt", {}, element("code", {}, name)),
        kind,
        element("dd", {}, ...prose(field.description)),
      );
    });
    return rows.length ? [element("h3", {}, title), element("dl", {}, ...rows)] : [];
  }

  function route(path, method, { description, parameters = [], requestBody, responses }) {
    const [form, json] = ["multipart/form-data", "application/json"].map((type) =>
      resolve(requestBody?.content[type]?.schema),
    );
    const query = { properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])) };
    const sent = json
      ? ["--json @show.json"]
      : (form?.required ?? []).map((name) => `-F ${name}=@show.${name === "file" ? "mp3" : "srt"}`);
    return element(
      "section",
      { className: "card" },
      element("h2", {}, element("span", { className: "method" }, method.toUpperCase()), ` ${path}`),
      element("p", {}, ...prose(description)),
      element("pre", {}, ["curl", ...sent, new URL(`.${path}`, location.href)].join(" ")),
      ...fields("In the address", query, true),
      ...fields("Form fields", form, true),
      ...fields("JSON body", json, true),
      ...fields("Answer", resolve(responses[200].content?.["application/json"]?.schema), false),
    );
  }

  document.getElementById("description").textContent = api.info.description;
  for (const [path, methods] of Object.entries(api.paths)) {
    for (const [method, operation] of Object.entries(methods))
      document.getElementById("routes").append(route(path, method, operation));
  }
});
