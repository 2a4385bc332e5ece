// The user's choices, which all tabs share. Only one that differs from the server's default is kept.

import { fromTemplate } from "./dom.js";
import { info } from "./server.js";
import { Collection } from "./store.js";

const MODEL_NOTES = { default: "fast", accurate: "slower, and more often right", tree: "simple, and less often right" };

export const settings = await Collection.open("settings");

const defaults = () => ({ model: info.models[0], min_pause: info.min_pause.default, remember: false });

export function setting(id) {
  const value = settings.get(id)?.value ?? defaults()[id];
  return id === "model" && !info.models.includes(value) ? defaults().model : value;
}

export function choose(id, value) {
  if (value === defaults()[id]) settings.remove({ id });
  else settings.put({ id, value });
}

/** Put the control for the model into `place`. */
export function mountModelChoice(place) {
  const { root, model, note } = fromTemplate("model");
  const options = info.models.map(
    (name) => new Option(MODEL_NOTES[name] ? `${name}: ${MODEL_NOTES[name]}` : name, name),
  );
  model.append(...options);
  model.onchange = () => choose("model", model.value);
  follow(() => {
    model.value = setting("model");
    note.hidden = model.value !== "accurate" || model.value === info.model.name;
  });
  place.append(root);
}

/** Put the control for `min_pause` into `place`. */
export function mountPauseChoice(place) {
  const { root, pause } = fromTemplate("pause");
  Object.assign(pause, { min: info.min_pause.low, max: info.min_pause.high });
  pause.onchange = () => pause.reportValidity() && choose("min_pause", pause.valueAsNumber);
  pause.onblur = follow(() => (pause.value = setting("min_pause")));
  place.append(root);
}

/** Say in `place` which model hears live audio, if it is not the chosen one. */
export function mountLiveModelNote(place) {
  follow(() => {
    const [live, chosen] = [info.live_model.name, setting("model")];
    place.textContent =
      live === chosen
        ? ""
        : `Live sound is judged by the model “${live}”, which keeps up with it. “${chosen}” is for finished recordings.`;
  });
}

function follow(show) {
  settings.onChange(show);
  show();
  return show;
}
