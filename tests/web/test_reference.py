import json

from support import FEMALE_CLIP
from web_support import open_live

OVERLAPPING = b"SPEAKER a 1 0 3 <NA> <NA> ANA <NA> <NA>\nSPEAKER a 1 2 4 <NA> <NA> BO <NA> <NA>\n"


def undescribed(value, schema, schemas, place=""):
    """The places in an answer of which its schema says nothing."""
    schema = schemas[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    if isinstance(value, list):
        assert value, f"{place} is empty, so its fields go unchecked"
        return undescribed(value[0], schema["items"], schemas, place)
    if not isinstance(value, dict) or "additionalProperties" in schema:
        return []
    fields = schema["properties"]
    missing = [f"{place}.{name}" for name in value if not fields.get(name, {}).get("description")]
    return missing or [
        one for name in value for one in undescribed(value[name], fields[name], schemas, f"{place}.{name}")
    ]


def test_every_field_of_every_answer_is_described(client, address, dialogue):
    reference = client.get("/openapi.json").json()
    schemas, files = reference["components"]["schemas"], {"file": dialogue}
    answers = {
        "/api/classify": client.post("/api/classify", files=files),
        "/api/segment": client.post("/api/segment", files=files),
        "/api/speakers": client.post("/api/speakers", files=files | {"turns": OVERLAPPING}),
        "/api/info": client.get("/api/info"),
        "/health": client.get("/health"),
    }
    assert answers.keys() == reference["paths"].keys() - {"/api/export"}  # That one answers with a file.
    for path, answer in answers.items():
        (operation,) = reference["paths"][path].values()
        schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
        assert undescribed(answer.json(), schema, schemas, path) == []
    assert undescribed(client.post("/api/classify", files={"file": b""}).json(), schemas["Refusal"], schemas) == []
    with open_live(address) as socket:
        socket.send(FEMALE_CLIP.read_bytes()[44:8044])
        assert undescribed(json.loads(socket.recv()), reference["x-websockets"]["/api/live"]["answer"], schemas) == []
