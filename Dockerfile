FROM python:3.13.9-slim-bookworm AS base
ENV VENV=/opt/termsift

FROM base AS build
WORKDIR /source
COPY . .
RUN python -m venv "$VENV" \
    && "$VENV/bin/pip" wheel --no-cache-dir --no-deps --wheel-dir dist . \
    && "$VENV/bin/pip" install --no-cache-dir --constraint constraints.txt \
        "$(echo dist/*.whl)[parquet,cluster]"

FROM base
COPY --from=build $VENV $VENV
ENV PATH="$VENV/bin:$PATH" \
    NUMBA_CACHE_DIR=/var/cache/termsift \
    TERMSIFT_DATA_DIR=/data \
    TERMSIFT_HOST=0.0.0.0
RUN useradd --uid 10001 --no-create-home termsift \
    && install --directory --owner termsift --mode 700 "$TERMSIFT_DATA_DIR" "$NUMBA_CACHE_DIR"
USER 10001

# Kernels are compiled for the processor that builds the image. Another compiles its own at start.
RUN termsift compile

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["python", "-c", \
    "import os, urllib.request as web; web.urlopen('http://127.0.0.1:%s/health/ready' % os.getenv('TERMSIFT_PORT', 8000))"]
ENTRYPOINT ["termsift"]
CMD ["serve"]
