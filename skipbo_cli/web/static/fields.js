// The form's field for one option of the rules, as the server describes it.

import { make } from "./dom.js";

/** Put the field's controls in `box`. Each has `update(field)` and `read()`, and may have `fault()`. */
export function makeField(field, box) {
  const kind = box.dataset.as ?? field.kind;
  const { control, ...methods } = { buttons, choice, flag, number }[kind](field);
  const row = make(kind === "buttons" ? "div" : "label", "row", make("span", "", field.label));
  row.title = field.help;
  row.append(control);
  box.append(row);
  return { box, control, ...methods };
}

function buttons({ name, label, low, high }) {
  const inputs = Array.from({ length: high - low + 1 }, (_, i) =>
    Object.assign(make("input"), { type: "radio", name, value: low + i }),
  );
  const control = make("div", "choice", ...inputs.map((each) => make("label", "", each, each.value)));
  control.role = "radiogroup";
  control.ariaLabel = label;
  return {
    control,
    update: ({ value }) => (inputs[value - low].checked = true),
    read: () => low + inputs.findIndex((input) => input.checked),
  };
}

function choice() {
  const control = make("select");
  const update = ({ choices, value }) => {
    control.replaceChildren(...choices.map((each) => new Option(each.words, each.value)));
    control.value = value;
  };
  return { control, update, read: () => control.value };
}

function flag() {
  const control = Object.assign(make("input"), { type: "checkbox" });
  return { control, update: ({ value }) => (control.checked = value), read: () => control.checked };
}

/** Left empty, it means the usual number. What is typed stays, so that a fault can be shown. */
function number({ label }) {
  const control = Object.assign(make("input"), { type: "number" });
  const update = ({ low, high, usual, value }, isFresh) => {
    Object.assign(control, { min: low, max: high, placeholder: usual });
    if (isFresh) control.value = value === usual ? "" : value;
  };
  const range = () => `from ${control.min} to ${Number(control.max).toLocaleString("en")}`;
  return {
    control,
    update,
    read: () => (control.value === "" ? undefined : control.valueAsNumber),
    fault: () => !control.validity.valid && `${label}: this game needs a whole number ${range()}.`,
  };
}
