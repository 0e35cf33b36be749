-- The fields of seasons.common.citus.Node.
SELECT nodename || ':' || nodeport, CASE WHEN groupid = 0 THEN 'coordinator' ELSE 'worker' END, (
    SELECT count(*) FROM pg_dist_placement p JOIN pg_dist_shard USING (shardid)
    WHERE p.groupid = node.groupid AND logicalrelid = 'scores_entry'::regclass
), groupid = 0 OR citus_check_connection_to_node(nodename, nodeport)
FROM pg_dist_node AS node WHERE isactive AND noderole = 'primary' ORDER BY groupid
