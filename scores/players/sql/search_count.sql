-- Counts the matches in all seasons, as far as is needed to choose between search_few.sql and search_many.sql.
SELECT count(*) FROM (SELECT FROM scores_searchwords WHERE words @@ %(query)s::tsquery LIMIT %(few)s + 1) AS matching
