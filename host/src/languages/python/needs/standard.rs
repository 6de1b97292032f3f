//! The standard library's modules, by name.

/// The public modules of the standard library that the sandbox has.
pub(super) const STANDARD: &str = "__future__ __main__
    abc annotationlib argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 cProfile calendar cmath
    cmd code codecs codeop collections colorsys compileall compression concurrent configparser contextlib
    contextvars copy copyreg csv dataclasses datetime dbm decimal difflib dis doctest email encodings enum errno
    faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext glob
    graphlib grp gzip hashlib heapq hmac html http imaplib importlib inspect io ipaddress itertools json keyword
    linecache locale logging lzma mailbox marshal math mimetypes mmap modulefinder multiprocessing netrc ntpath nturl2path
    numbers opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib poplib posix
    posixpath pprint profile pstats pwd py_compile pyclbr pydoc pyexpat queue quopri random re reprlib rlcompleter runpy
    sched secrets select selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 sre_compile
    sre_constants sre_parse ssl stat statistics string stringprep struct subprocess symtable sys sysconfig tabnanny
    tarfile tempfile textwrap this threading time timeit token tokenize tomllib trace traceback tracemalloc types
    typing unicodedata unittest urllib uuid venv warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp zipfile
    zipimport zlib zoneinfo";

/// The public modules of the standard library that the sandbox lacks.
pub(super) const STANDARD_MISSING: &str = "
    antigravity ctypes curses ensurepip idlelib msvcrt nt pty pydoc_data readline resource
    syslog termios tkinter tty turtle turtledemo winreg winsound";
