/** Keys of the user's config. */
export const telemetryKeys = {};
