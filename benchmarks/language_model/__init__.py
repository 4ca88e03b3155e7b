"""Language models beside KenLM."""
