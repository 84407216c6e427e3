# Prints these columns of an Iceberg table in the text form of PostgreSQL's COPY.
import sys

from pyiceberg.table import StaticTable

columns = sys.argv[2].split(", ")
table = StaticTable.from_metadata(sys.argv[1])
for row in table.scan(selected_fields=tuple(name for name in columns if name != "NULL")).to_arrow().to_pylist():
    print("\t".join("\\N" if row.get(name) is None else str(row[name]) for name in columns))
