// What outlasts a reload, and ends with the tab: drafts, and requests of unknown fate. Both hold a shop's data.

export const recall = (key) => JSON.parse(sessionStorage.getItem(`fordo.${key}`));

export function remember(key, value) {
  try {
    if (value) sessionStorage.setItem(`fordo.${key}`, JSON.stringify(value));
    else sessionStorage.removeItem(`fordo.${key}`);
  } catch {
    // With the storage full, the form itself still has what was typed.
  }
}

export const forgetAll = () => sessionStorage.clear();
