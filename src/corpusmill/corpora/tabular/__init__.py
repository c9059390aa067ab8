"""Tables that hold any kind of record, by `columns`: CSV, TSV, JSON Lines, Parquet and spreadsheets."""
