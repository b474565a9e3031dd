# Debian, and not the Supervisor's usual Alpine, for which ONNX Runtime has no wheel.
FROM docker.io/library/debian:trixie-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/turnkeeper

COPY @WHEEL@ /usr/src/
RUN /opt/turnkeeper/bin/pip install --no-cache-dir --only-binary :all: "/usr/src/@WHEEL@[wyoming]"

COPY run.sh /
CMD ["sh", "/run.sh"]
