\echo Use "CREATE EXTENSION gmsketch" to load this file. \quit

GRANT USAGE ON SCHEMA gmsketch TO PUBLIC;

