import { type ElementPart, html, noChange, nothing, type TemplateResult } from "lit";
import { Directive, directive } from "lit/directive.js";

type TextInputElement = HTMLInputElement | HTMLTextAreaElement;

/** Sets an input's value unless it already normalizes to `text`, so that `a,` does not become `a` during typing. */
class TextDirective extends Directive {
  render(_text: string, _normalize?: (inputText: string) => string): typeof noChange {
    return noChange;
  }

  override update(part: ElementPart, [text, normalize]: Parameters<this["render"]>): typeof noChange {
    const input = part.element as TextInputElement;
    if (input.value !== text && normalize?.(input.value) !== text) input.value = text;
    return noChange;
  }
}

export const bindText = directive(TextDirective);

export function getInputValue(event: Event): string {
  return (event.target as TextInputElement | HTMLSelectElement).value;
}

export interface TextField {
  readonly label: string;
  readonly text: string;
  readonly onInput: (text: string) => void;
  readonly normalize?: (inputText: string) => string;
  readonly placeholder?: string;
  readonly title?: string;
  readonly className?: string;
  /** The id of a datalist. */
  readonly suggestions?: string;
  readonly focus?: string;
  readonly invalid?: boolean;
}

export function renderTextField(field: TextField): TemplateResult {
  return html`<input
    class=${field.className ?? "code"}
    aria-label=${field.label}
    aria-invalid=${field.invalid ? "true" : nothing}
    placeholder=${field.placeholder ?? nothing}
    title=${field.title || nothing}
    list=${field.suggestions ?? nothing}
    data-focus=${field.focus ?? nothing}
    spellcheck="false"
    ${bindText(field.text, field.normalize)}
    @input=${(event: Event) => field.onInput(getInputValue(event))}
  />`;
}

export function renderDatalist(id: string, values: Iterable<string>): TemplateResult {
  return html`<datalist id=${id}>${[...values].map((value) => html`<option value=${value}></option>`)}</datalist>`;
}

/** Renders an input that calls `add` and clears itself on Enter or when a suggestion is selected. */
export function renderAddInput(label: string, add: (text: string) => void, list?: string): TemplateResult {
  const onSubmit = (event: Event): void => {
    const input = event.target as HTMLInputElement;
    const text = input.value.trim();
    input.value = "";
    if (text) add(text);
  };
  const isPick = (event: Event): boolean =>
    !(event instanceof InputEvent) || event.inputType === "insertReplacementText";
  return html`<input
    class="adder"
    aria-label=${label}
    placeholder=${label}
    list=${list ?? nothing}
    spellcheck="false"
    @keydown=${(event: KeyboardEvent) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      onSubmit(event);
    }}
    @input=${(event: Event) => list && isPick(event) && onSubmit(event)}
  />`;
}

export function renderFormRow(name: string, control: unknown): TemplateResult {
  return html`<span class="name clip" title=${name} aria-hidden="true">${name}</span>
    <div class="value">${control}</div>`;
}
