"""Runs in the sandbox, against the tests' own server."""

import asyncio
import http.client
import os
import unittest
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import httpx
import requests
import urllib3

SERVER = os.environ["SERVER"]


class StandardLibrary(unittest.TestCase):
    def test_an_error_status_has_its_body(self):
        with self.assertRaises(urllib.error.HTTPError) as caught:
            urllib.request.urlopen(f"{SERVER}/absent")
        with caught.exception as error:
            self.assertEqual((error.code, error.reason, error.read()), (404, "Not Found", b"No such page"))

    def test_a_connection_is_used_twice(self):
        connection = http.client.HTTPConnection(SERVER.removeprefix("http://"))
        for method, body in (("HEAD", b""), ("GET", b"Hello\n")):
            connection.request(method, "/hello")
            response = connection.getresponse()
            self.assertEqual((response.read(), response.headers["Content-Length"]), (body, "6"))

    def test_a_download_and_a_time_limit(self):
        self.assertEqual(os.path.getsize(urllib.request.urlretrieve(f"{SERVER}/zeros/1", "zeros")[0]), 1 << 20)
        with self.assertRaisesRegex(OSError, "timed out"):
            urllib.request.urlopen(f"{SERVER}/silent", timeout=0.1)


class Requests(unittest.TestCase):
    def test_a_session_with_retries_is_shared_by_a_pool(self):
        with requests.Session() as session, ThreadPoolExecutor() as pool:
            session.mount("http://", requests.adapters.HTTPAdapter(max_retries=urllib3.Retry(2)))
            session.auth = "a", "b"
            for response in pool.map(session.get, [f"{SERVER}/echo", f"{SERVER}/redirect/302?/gzip"]):
                self.assertIn("authorization: Basic YTpi", response.text)

    def test_uploads(self):
        self.assertIn("café", requests.post(f"{SERVER}/echo", files={"f": ("a.txt", "café")}).content.decode())
        self.assertTrue(requests.put(f"{SERVER}/echo", data=iter([b"one", b"two"])).text.endswith("\r\nonetwo"))

    def test_a_streamed_response(self):
        with requests.get(f"{SERVER}/drip", stream=True) as response:
            self.assertEqual(next(response.iter_lines()), b"GET /drip HTTP/1.1")

    def test_failures_are_its_own_exceptions(self):
        self.assertRaises(requests.Timeout, requests.get, f"{SERVER}/silent", timeout=0.1)
        self.assertRaises(requests.ConnectionError, requests.get, f"{SERVER}/cut")


class Httpx(unittest.TestCase):
    def test_a_client_is_used_twice(self):
        with httpx.Client(base_url=SERVER) as client:
            self.assertEqual([client.get("/hello").text for _ in range(2)], ["Hello\n"] * 2)
            self.assertRaises(httpx.TimeoutException, client.get, "/silent", timeout=0.1)
            self.assertRaises(httpx.TransportError, client.get, "/cut")

    def test_async_requests(self):
        async def main():
            async with httpx.AsyncClient(base_url=SERVER) as client:
                with self.assertRaises(httpx.TransportError):
                    await client.get("/cut")
                with self.assertRaises(httpx.TimeoutException):
                    await client.get("/silent", timeout=0.1)
                return await asyncio.gather(client.get("/hello"), client.post("/echo", content="body"))

        hello, echo = asyncio.run(main())
        self.assertEqual((hello.text, echo.text[-4:]), ("Hello\n", "body"))


if __name__ == "__main__":
    unittest.main()
