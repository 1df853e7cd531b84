"""The review page, and saving the choices made on it."""
