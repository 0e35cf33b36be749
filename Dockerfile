FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/rankbook \
    && /opt/rankbook/bin/pip install --no-cache-dir -c /src/constraints.txt "/src[kafka]"

FROM python:3.11-slim
COPY --from=build /opt/rankbook /opt/rankbook
RUN useradd --uid 10001 --create-home --home-dir /var/lib/rankbook rankbook
ENV PATH=/opt/rankbook/bin:$PATH PYTHONUNBUFFERED=1 RANKBOOK_HOME=/var/lib/rankbook
USER rankbook
WORKDIR /var/lib/rankbook
EXPOSE 8000
CMD ["rankbook", "run", "web", "--host", "0.0.0.0"]
