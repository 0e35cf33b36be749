-- Counts the matches in all seasons, but only as far as is needed to say whether they are few.
SELECT count(*) FROM (SELECT FROM scores_searchwords WHERE words @@ %(query)s::tsquery LIMIT %(few)s + 1) AS matching
