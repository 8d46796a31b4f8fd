-- Run as a superuser: DATABASE_PASSWORD=… psql -f database.sql
-- Recallery's role must not be a superuser itself, or row-level security would not apply to it.
\getenv password DATABASE_PASSWORD
CREATE ROLE recallery LOGIN PASSWORD :'password';
CREATE DATABASE recallery OWNER recallery;
\connect recallery
CREATE EXTENSION vector;
