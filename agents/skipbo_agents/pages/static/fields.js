// The form's field for one option of the rules, as the server describes it.

import { make } from "./dom.js";

/** Put the field's controls in `box`. Each has `update(field)` and `read()`, and may have `fault()`. */
export function makeField(field, box) {
  const kind = box.dataset.as ?? field.kind;
  const { control, ...methods } = { buttons, choice, flag, number, by_seat: bySeat }[kind](field);
  const row = make(control.matches("div") ? "div" : "label", "row", make("span", "", field.label));
  row.title = field.help;
  row.append(control);
  box.append(row);
  return { box, control, ...methods };
}

function buttons({ name, label, bounds: [low, high] }) {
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
function number({ label, bounds: [min, max] }) {
  const control = Object.assign(make("input"), { type: "number", min, max });
  const update = ({ usual, value }, isFresh) => {
    control.placeholder = usual;
    if (isFresh) control.value = value === usual ? "" : value;
  };
  const range = `from ${min} to ${max.toLocaleString("en")}`;
  return {
    control,
    update,
    read: () => (control.value && control.validity.valid ? control.valueAsNumber : undefined),
    fault: () => !control.validity.valid && `${label}: give a whole number ${range}.`,
  };
}

/** A number for each player, from the person on. `Setup` turns that into the order of the seats. */
function bySeat(field) {
  const control = make("div", "by-seat");
  const parts = [];
  const update = ({ value }, isFresh, players) => {
    parts.length = Math.min(parts.length, players);
    while (parts.length < players) parts.push(number(field));
    parts.forEach((part, i) => {
      part.control.ariaLabel = `${field.label}: ${i ? `opponent ${i}` : "you"}`;
      part.update({ usual: 0, value: value[i] ?? 0 }, isFresh);
      part.box ??= make("label", "", part.control, i ? `Opp. ${i}` : "You");
      if (!part.box.isConnected) control.append(part.box);
    });
    while (control.children.length > players) control.lastChild.remove();
  };
  return {
    control,
    update,
    read: () => parts.map((part) => part.read() ?? 0),
    fault: () => parts.map((part) => part.fault()).find(Boolean),
  };
}
