// All of SQLite as one module, with a workload that fills, indexes, joins and sorts a table in memory.
#include "sqlite3.c"

static const char *WORKLOAD =
    "create table item(id integer primary key, kind integer, name text, price real);"
    "with recursive n(i) as (select 1 union all select i + 1 from n where i < 200000)"
    "  insert into item select i, i * 7919 % 1000, printf('item %x', i * 2654435761 % 1000003), i % 977 / 8.0 from n;"
    "create index by_name on item(name);"
    "select count(*), sum(a.price) from item a join item b on b.id = a.id * 31 % 200000 where a.name < b.name;"
    "select kind, avg(price), max(name) from item group by kind order by 2 desc, 1 limit 3;"
    "select count(*) from item where name like '%a_c%';";

static int print_row(void *unused, int count, char **values, char **names) {
    for (int i = 0; i < count; i++) printf("%s%c", values[i], i + 1 < count ? '|' : '\n');
    return 0;
}

int main(void) {
    sqlite3 *database;
    return sqlite3_open(":memory:", &database) || sqlite3_exec(database, WORKLOAD, print_row, 0, 0);
}
