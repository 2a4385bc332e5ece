// The API reference, drawn from openapi.json.

import { element } from "./dom.js";
import { attempt } from "./notices.js";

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
    if (schema.additionalProperties?.type) return `object of ${typeOf(schema.additionalProperties)}`;
    return schema.minimum !== undefined && schema.maximum < 1e6
      ? `${schema.minimum} to ${schema.maximum}`
      : schema.type;
  }

  /** Each field, followed by those of the objects that it holds. */
  function fieldsOf(reference, prefix = "") {
    const schema = resolve(reference);
    return Object.entries(schema?.properties ?? {}).flatMap(([name, field]) => [
      { ...field, name: prefix + name, isRequired: schema.required?.includes(name) },
      ...(field.items ? fieldsOf(field.items, `${prefix}${name}[].`) : fieldsOf(field, `${prefix}${name}.`)),
    ]);
  }

  function table(title, schema, isInput) {
    const rows = fieldsOf(schema).map((field) => {
      const fallback = field.default === undefined ? "" : `; default ${JSON.stringify(field.default)}`;
      const note = field.isRequired ? "; required" : fallback;
      return element(
        "div",
        {},
        element("dt", {}, element("code", {}, field.name)),
        element("dd", { className: "quiet" }, typeOf(field) + (isInput ? note : "")),
        element("dd", {}, ...prose(field.description)),
      );
    });
    return rows.length ? [element("h3", {}, title), element("dl", {}, ...rows)] : [];
  }

  function section(method, title, description, ...content) {
    const heading = element("h2", {}, element("span", { className: "method" }, method), ` ${title}`);
    const card = element(
      "section",
      { className: "card" },
      heading,
      element("p", {}, ...prose(description)),
      ...content,
    );
    document.getElementById("routes").append(card);
  }

  function route(path, method, { description, parameters = [], requestBody, responses, security }) {
    const [form, json] = ["multipart/form-data", "application/json"].map((type) => requestBody?.content[type]?.schema);
    const query = { properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])) };
    const files = fieldsOf(form).filter((field) => typeOf(field).startsWith("file"));
    const line = [
      "curl",
      ...(security?.length ? ['-H "Authorization: Bearer $VOXTALLY_TOKEN"'] : []),
      ...(json
        ? ["--json @show.json"]
        : files.map(({ name }) => `-F ${name}=@show.${name === "file" ? "mp3" : "srt"}`)),
      new URL(`.${path}`, location.href),
    ];
    section(
      method.toUpperCase(),
      path,
      description,
      element("pre", {}, line.join(" ")),
      ...table("In the address", query, true),
      ...table("Form fields", form, true),
      ...table("JSON body", json, true),
      ...table("Answer", responses[200].content?.["application/json"]?.schema, false),
    );
  }

  document.getElementById("description").textContent = api.info.description;
  document.getElementById("token").hidden = !api.components.securitySchemes;
  for (const [path, methods] of Object.entries(api.paths))
    for (const [method, operation] of Object.entries(methods)) route(path, method, operation);
  for (const [path, { description, query, answer }] of Object.entries(api["x-websockets"]))
    section("WebSocket", path, description, ...table("In the address", query, true), ...table("Update", answer, false));
  const refusal = table("Answer", api.components.schemas.Refusal, false);
  section("4xx, 5xx", "Refusals", "Any route answers so to bad input, or to input past a limit.", ...refusal);
});
