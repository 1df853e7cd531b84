"""A site whose certificate lacks key identifiers, which only OpenSSL's strict mode minds."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.collect import museums

PEM = serialization.Encoding.PEM


@pytest.fixture
def source(new_site, images, tmp_path):
    root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))

    def certificate(name, own, extension):
        now, subject, issuer = datetime.now(UTC), *map(x509.Name.from_rfc4514_string, (name, "CN=Root"))
        builder = x509.CertificateBuilder(issuer, subject, own.public_key(), x509.random_serial_number())
        builder = builder.not_valid_before(now - timedelta(1)).not_valid_after(now + timedelta(1))
        return builder.add_extension(extension, critical=True).sign(root_key, hashes.SHA256()).public_bytes(PEM)

    (tmp_path / "root.pem").write_bytes(certificate("CN=Root", root_key, x509.BasicConstraints(True, None)))
    own = certificate("CN=Site", key, x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]))
    secret = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "site.pem").write_bytes(own + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "site.pem")
    site = new_site("127.0.0.1", context)
    return museums.harvard(site, [[site.add("/img/0.jpg", images[0])]])


def test_the_strict_check_is_explained_and_waived_for_a_listed_host(source, images, collect, tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "root.pem"))
    got = collect(source, nonstrict_hosts=("museum.example",))
    assert not got.images and museums.KEY not in got.problem
    assert "Key Identifier" in got.problem and "collect.nonstrict_hosts" in got.problem
    assert collect(source, nonstrict_hosts=("127.0.0.1",)).images == images[:1]


@pytest.mark.parametrize("nonstrict", [(), ("127.0.0.1",)])
def test_an_unknown_issuer_is_refused_for_that_reason(source, collect, nonstrict):
    got = collect(source, nonstrict_hosts=nonstrict)
    assert not got.images and "unable to get local issuer certificate" in got.problem and "nonstrict" not in got.problem
