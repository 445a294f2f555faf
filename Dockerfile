# One image for every service: `greenroom service NAME` chooses which.
FROM python:3.15-slim AS build
RUN python -m venv /opt/greenroom
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY libs libs
COPY services services
# As a constraint, the lock fixes every version and brings in none of the development tools.
RUN /opt/greenroom/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.15-slim
RUN useradd --uid 10001 --no-create-home --home-dir /tmp --shell /usr/sbin/nologin greenroom \
    # The base image has no bytecode, and a read-only root could keep none.
    && python -m compileall -q -x '/(test|tests|site-packages)/' /usr/local/lib/python3.15
COPY --from=build /opt/greenroom /opt/greenroom
ENV PATH=/opt/greenroom/bin:$PATH PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
# Kubernetes can check runAsNonRoot only against a number.
USER 10001:10001
EXPOSE 8080 9090
ENTRYPOINT ["greenroom"]
CMD ["--help"]
