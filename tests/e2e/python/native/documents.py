"""Word, PowerPoint, PDF and pictures, with no flag and no declaration."""

import io
import unittest
from pathlib import Path

import docx
import jsonschema
import pdfplumber
import pptx
import pydantic
import regex
from cryptography.fernet import Fernet, InvalidToken
from lxml import etree
from PIL import Image, ImageDraw, ImageFont
from reportlab.platypus import SimpleDocTemplate, Table


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def drawn(text, font):
    image = Image.new("L", (80, 40))
    ImageDraw.Draw(image).text((0, 0), text, fill=255, font=font)
    return image.tobytes()


class Documents(unittest.TestCase):
    def test_word(self):
        document = docx.Document()
        document.add_heading("合同")
        document.add_picture(io.BytesIO(encoded(Image.new("RGB", (9, 9)), "PNG")))
        document.save("a.docx")
        again = docx.Document("a.docx")
        self.assertEqual((again.paragraphs[0].text, len(again.inline_shapes)), ("合同", 1))

    def test_slides(self):
        deck = pptx.Presentation()
        deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Plan"
        deck.save("a.pptx")
        self.assertEqual(pptx.Presentation("a.pptx").slides[0].shapes.title.text, "Plan")

    def test_a_table_comes_back_from_a_pdf(self):
        rows = [["item", "price"], ["tea", "3"]]
        SimpleDocTemplate("a.pdf").build([Table(rows, style=[("GRID", (0, 0), (-1, -1), 1, "black")])])
        with pdfplumber.open("a.pdf") as pdf:
            self.assertEqual(pdf.pages[0].extract_table(), rows)

    def test_xml(self):
        schema = '<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="a" type="integer"/></schema>'
        check = etree.XMLSchema(etree.XML(schema)).validate
        self.assertEqual([check(etree.XML(text)) for text in ("<a>1</a>", "<a>x</a>")], [True, False])
        Path("a.xml").write_text("<a>1</a>")
        self.assertTrue(check(etree.parse("a.xml")))
        self.assertRaises(etree.XMLSyntaxError, etree.XML, "<a>")

    def test_each_kind_of_picture_whole_and_damaged(self):
        picture = Image.linear_gradient("L").convert("RGB")
        for kind, options in {
            "JPEG": {},
            "PNG": {},
            "GIF": {},
            "WEBP": {},
            "TIFF": {"compression": "tiff_lzw"},
        }.items():
            with self.subTest(kind):
                whole = encoded(picture, kind, **options)
                self.assertAlmostEqual(Image.open(io.BytesIO(whole)).convert("L").getpixel((9, 128)), 128, delta=3)
                with self.assertRaises(OSError):
                    Image.open(io.BytesIO(whole[: len(whole) // 2])).load()

    def test_a_jpeg_that_its_library_gives_up_on(self):
        whole = encoded(Image.new("RGB", (9, 9)), "JPEG")
        at = whole.index(b"\xff\xc4") + 5
        self.assertRaises(OSError, Image.open(io.BytesIO(whole[:at] + b"\xff" * 16 + whole[at + 16 :])).load)

    def test_fonts(self):
        self.assertEqual(ImageFont.truetype("DejaVuSans.ttf", 30).getname()[0], "DejaVu Sans")
        chinese = ImageFont.truetype("simhei.ttf", 30)
        self.assertEqual(len({drawn(letter, chinese) for letter in "中文A\U000e0100"}), 4)
        whole = Path(chinese.path).read_bytes()
        for damaged in (b"no font", whole[:2000]):
            self.assertRaises(OSError, ImageFont.truetype, io.BytesIO(damaged))

    def test_validation(self):
        model = pydantic.create_model("Order", id=(int, ...))
        self.assertEqual(model.model_validate_json('{"id": 9007199254740993}').id, 2**53 + 1)
        self.assertRaises(pydantic.ValidationError, model, id="x")
        self.assertRaises(jsonschema.ValidationError, jsonschema.validate, 1, {"type": "string"})
        self.assertEqual(regex.findall(r"\p{Han}+", "a中文b"), ["中文"])

    def test_cryptography(self):
        one, other = Fernet(Fernet.generate_key()), Fernet(Fernet.generate_key())
        self.assertEqual(one.decrypt(one.encrypt(b"text")), b"text")
        self.assertRaises(InvalidToken, other.decrypt, one.encrypt(b"text"))


unittest.main()
