import ssl

import pytest
from faststream.kafka.security import parse_security
from pydantic import ValidationError

from greenroom_common.bus.kafka_access import security
from greenroom_common.settings import Settings


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_sasl_over_tls_checks_the_brokers_certificate_and_name(mechanism):
    settings = Settings(kafka_tls=True, kafka_sasl_mechanism=mechanism, kafka_username="me", kafka_password="word")

    options = parse_security(security(settings))

    assert (options["security_protocol"], options["sasl_mechanism"]) == ("SASL_SSL", mechanism)
    assert options["ssl_context"].check_hostname and options["ssl_context"].verify_mode == ssl.CERT_REQUIRED


@pytest.mark.parametrize(
    "half", [{"kafka_ca_file": __file__}, {"kafka_password": "word"}, {"kafka_sasl_mechanism": "PLAIN"}]
)
def test_half_a_security_setting_is_refused_rather_than_ignored(half):
    with pytest.raises(ValidationError, match="GREENROOM_KAFKA_"):
        Settings(**half)
