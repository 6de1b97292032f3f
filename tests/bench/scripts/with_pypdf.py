import sys

import pypdf

print(pypdf.PdfReader(sys.argv[1]).pages[0].extract_text())
