"""The stages that only training needs."""
