"""The bundled examples, which are model-written and model-labelled."""
