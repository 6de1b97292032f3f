"""Writes a short Word file."""

import docx

document = docx.Document()
document.add_heading("Notes")
document.add_paragraph("A line of ordinary text.")
document.save("notes.docx")
print(len(document.paragraphs))
