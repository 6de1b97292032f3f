//! What is known about modules by name. No other import is ever turned into a package name.

/// Imports whose packages are installed without a grant, as (module, package). Each works in the sandbox.
pub(crate) const WELL_KNOWN: &[(&str, &str)] = &[
    ("bs4", "beautifulsoup4"),
    ("certifi", "certifi"),
    ("click", "click"),
    ("colorama", "colorama"),
    ("dateutil", "python-dateutil"),
    ("defusedxml", "defusedxml"),
    ("dotenv", "python-dotenv"),
    ("httpx", "httpx"),
    ("jinja2", "jinja2"),
    ("markdown", "markdown"),
    ("markupsafe", "markupsafe"),
    ("openpyxl", "openpyxl"),
    ("packaging", "packaging"),
    ("pygments", "pygments"),
    ("pypdf", "pypdf"),
    ("PyPDF2", "pypdf2"),
    ("pytz", "pytz"),
    ("requests", "requests"),
    ("rich", "rich"),
    ("tabulate", "tabulate"),
    ("toml", "toml"),
    ("tomli", "tomli"),
    ("tqdm", "tqdm"),
    ("typing_extensions", "typing-extensions"),
    ("tzdata", "tzdata"),
    ("urllib3", "urllib3"),
    ("xlsxwriter", "xlsxwriter"),
    ("yaml", "pyyaml"),
];

/// Packages that are not worth downloading, as (module, package, the package that holds the native code).
pub(crate) const NATIVE: &[(&str, &str, &str)] = &[
    ("anthropic", "anthropic", "pydantic-core"),
    ("cryptography", "cryptography", "cryptography"),
    ("cv2", "opencv-python", "opencv-python"),
    ("docx", "python-docx", "lxml"),
    ("duckdb", "duckdb", "duckdb"),
    ("fastapi", "fastapi", "pydantic-core"),
    ("fitz", "pymupdf", "pymupdf"),
    ("imageio", "imageio", "numpy"),
    ("jsonschema", "jsonschema", "rpds-py"),
    ("lxml", "lxml", "lxml"),
    ("markitdown", "markitdown", "onnxruntime"),
    ("matplotlib", "matplotlib", "matplotlib"),
    ("mcp", "mcp", "pydantic-core"),
    ("numpy", "numpy", "numpy"),
    ("onnxruntime", "onnxruntime", "onnxruntime"),
    ("openai", "openai", "pydantic-core"),
    ("pandas", "pandas", "pandas"),
    ("pdf2image", "pdf2image", "pillow"),
    ("pdfplumber", "pdfplumber", "cryptography"),
    ("PIL", "pillow", "pillow"),
    ("playwright", "playwright", "playwright"),
    ("polars", "polars", "polars"),
    ("pptx", "python-pptx", "lxml"),
    ("psutil", "psutil", "psutil"),
    ("pyarrow", "pyarrow", "pyarrow"),
    ("pydantic", "pydantic", "pydantic-core"),
    ("pymupdf", "pymupdf", "pymupdf"),
    ("reportlab", "reportlab", "pillow"),
    ("scipy", "scipy", "scipy"),
    ("seaborn", "seaborn", "numpy"),
    ("sklearn", "scikit-learn", "scikit-learn"),
    ("tensorflow", "tensorflow", "tensorflow"),
    ("torch", "torch", "torch"),
    ("transformers", "transformers", "numpy"),
    ("yfinance", "yfinance", "pandas"),
];

/// The public modules of the standard library that the sandbox has.
pub(super) const STANDARD: &str = "__future__ __main__
    abc annotationlib argparse array ast asyncio atexit base64 bdb binascii bisect builtins cProfile calendar cmath
    cmd code codecs codeop collections colorsys compileall compression concurrent configparser contextlib
    contextvars copy copyreg csv dataclasses datetime dbm decimal difflib dis doctest email encodings enum errno
    faulthandler filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext glob
    graphlib gzip hashlib heapq hmac html http imaplib importlib inspect io ipaddress itertools json keyword
    linecache locale logging mailbox marshal math mimetypes mmap modulefinder multiprocessing netrc ntpath nturl2path
    numbers opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib posix
    posixpath pprint profile pstats py_compile pyclbr pydoc pyexpat queue quopri random re reprlib rlcompleter runpy
    sched secrets select selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 sre_compile
    sre_constants sre_parse ssl stat statistics string stringprep struct subprocess symtable sys sysconfig tabnanny
    tarfile tempfile textwrap this threading time timeit token tokenize tomllib trace traceback tracemalloc types
    typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp zipfile
    zipimport zlib zoneinfo";

/// The public modules of the standard library that the sandbox lacks.
pub(super) const STANDARD_MISSING: &str = "
    antigravity bz2 ctypes curses ensurepip fcntl grp idlelib lzma msvcrt nt pty pwd pydoc_data readline resource
    syslog termios tkinter tty turtle turtledemo winreg winsound";
