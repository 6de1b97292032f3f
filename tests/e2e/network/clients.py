"""Usage: clients.py LIBRARY METHOD URL. Sends the secret KEY in a header, follows redirects and prints the answer."""

import os
import sys

library, method, url = sys.argv[1:]
headers = {"X-Key": os.environ.get("KEY", "none")}
body = "café".encode() if method == "POST" else None
print("script started", file=sys.stderr)

if library == "urllib":
    from urllib.request import Request, urlopen

    with urlopen(Request(url, body, headers, method=method)) as response:
        print(response.status, response.read().decode())
elif library == "requests":
    import requests

    response = requests.request(method, url, headers=headers, data=body)
    print(response.status_code, response.content.decode())
elif library == "httpx":
    import httpx

    response = httpx.request(method, url, headers=headers, content=body, follow_redirects=True)
    print(response.status_code, response.text)
