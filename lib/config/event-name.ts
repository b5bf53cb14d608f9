// Apart from the schema, so that `emit` starts without loading its library.
export const EVENT_NAME = /^[A-Za-z0-9][\w.-]{0,127}$/;
export const EVENT_NAME_RULE = "an event's name is up to 128 letters, digits, dots, - and _";
