"""A results table in the field's formats, one module each. Start at `exports.formats.export_table`."""
