# From the project's root: docker build -f docker/Dockerfile -t weft .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts/install-packages scripts/
RUN scripts/install-packages build package
# Debian 12's own compiler and CMake are too old, so these come from conda-forge. With that sysroot,
# the compiler uses Debian's headers and libraries.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
RUN micromamba create --quiet --yes --prefix /opt/gcc --channel conda-forge gxx_impl_linux-64=16 \
    && micromamba create --quiet --yes --prefix /opt/cmake --channel conda-forge cmake=4.4 \
    && ln -s /opt/cmake/bin/cmake /opt/cmake/bin/cpack /usr/local/bin/
ENV CC="/opt/gcc/bin/x86_64-conda-linux-gnu-gcc --sysroot=/" \
    CXX="/opt/gcc/bin/x86_64-conda-linux-gnu-g++ --sysroot=/"
COPY . .
RUN scripts/package

FROM ${BASE}
RUN --mount=type=bind,from=build,source=/source/build/packages,target=/packages \
    apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /packages/weft_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin weft \
    && install -d -o weft -g weft /data /backups
USER 10001:10001
# `weft` reads the same token file, so it works inside the container without flags.
ENV WEFT_DATA=/data \
    WEFT_LISTEN=0.0.0.0:50051 \
    WEFT_HTTP=0.0.0.0:8080 \
    WEFT_TOKEN_FILE=/data/token \
    WEFT_CREATE_TOKEN=1 \
    WEFT_LOG_FORMAT=json
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --interval=10s --timeout=8s --start-period=5m CMD ["weft", "health"]
CMD ["weftd"]
