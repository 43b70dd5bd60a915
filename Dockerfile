# Runs `vidspan serve` on the CPU: see docs/guides/serve.md.
FROM python:3.11-slim

WORKDIR /src
COPY constraints.txt pyproject.toml README.md LICENSE ./
COPY src src
# PyPI's PyTorch for Linux brings gigabytes of CUDA. An index of CPU builds, given here, avoids it.
ARG PIP_EXTRA_INDEX_URL
RUN pip install --no-cache-dir --constraint constraints.txt '.[serve]' \
    && useradd --create-home --uid 1000 vidspan \
    && install --directory --owner vidspan /data /videos

USER vidspan
WORKDIR /data
ENV VIDSPAN_HOME=/data/library VIDSPAN_CACHE=/data/cache HF_HOME=/data/models
# The server's token is kept there, so that it outlasts the container.
ENV XDG_STATE_HOME=/data/state
VOLUME /data
EXPOSE 8642
ENTRYPOINT ["vidspan", "serve", "--host", "0.0.0.0"]
CMD ["/videos"]
