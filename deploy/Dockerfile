# From the top of a checkout: docker build -f deploy/Dockerfile -t recallery .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/recallery && /opt/recallery/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
COPY --from=build /opt/recallery /opt/recallery
RUN useradd --system --create-home --home-dir /var/lib/recallery recallery \
    && install -d -o recallery /var/cache/recallery
ENV PATH=/opt/recallery/bin:$PATH \
    RECALLERY_HOME=/var/lib/recallery \
    RECALLERY_DOWNLOADS=/var/cache/recallery \
    RECALLERY_HOST=0.0.0.0
USER recallery
VOLUME /var/lib/recallery /var/cache/recallery
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["recallery"]
CMD ["up"]
