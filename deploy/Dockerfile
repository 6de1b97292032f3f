# From the repository's root: docker build --file deploy/Dockerfile --tag wasm-skill .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin wasm-skill

FROM debian:bookworm-slim
# pip and npm fetch the Python builder now, and granted packages later.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates npm python3 python3-pip \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /tmp skill \
    && install --directory --owner skill --group skill /cache /data
COPY --from=build /source/target/release/wasm-skill /usr/local/bin/
# A folder of skills, inside the build's context.
ARG SKILLS=skills
COPY ${SKILLS} /skills

USER 10001:10001
ENV HOME=/tmp WASM_SKILL_CACHE=/cache WASM_SKILL_HOME=/data/state
WORKDIR /skills
# Add python-documents or python-data, if your skills use those packages.
ARG RUNTIMES=python-office
RUN export WASM_SKILL_HOME=/tmp/state \
    && wasm-skill --skills /skills runtime warm \
    && for runtime in ${RUNTIMES}; do wasm-skill runtime install "$runtime" || exit; done \
    && find /tmp -mindepth 1 -delete

# Only /data and /tmp need to be writable, and /cache too if packages are to be installed later.
EXPOSE 8765 9464
ENTRYPOINT ["wasm-skill", "--skills", "/skills"]
CMD ["mcp", "--listen", "0.0.0.0:8765", "--metrics", "0.0.0.0:9464", "--replica", "--drain", "2s", \
     "--clients", "/data/clients.json", "--log-format", "json"]
