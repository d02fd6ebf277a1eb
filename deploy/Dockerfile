# Build from the top of the checkout: docker build --file deploy/Dockerfile --tag scopewell .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package scopewell

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 scopewell \
    && install --directory --owner scopewell --mode 700 /data
COPY --from=build /source/target/release/scopewell /usr/local/bin/
USER 10001
ENV SCOPEWELL_DATA=/data
VOLUME /data
EXPOSE 7878
ENTRYPOINT ["scopewell"]
CMD ["serve", "--listen", "0.0.0.0:7878", "--log-format", "json"]
