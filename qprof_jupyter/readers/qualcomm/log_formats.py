from qprof_jupyter.readers.format import Format

FORMATS: tuple[Format, ...] = ()
