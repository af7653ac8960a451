-- The badges and posts of Stack Exchange's statistics site, split by their own ids.
CALL deal('stats.badges', key => 'userid', node => 'id % 3', ordering => 'id');
CALL deal('stats.posts', key => 'owneruserid', node => 'id % 3', ordering => 'id');

INSERT INTO questions (monitor, is_range, exact_query) VALUES
	('badges joined to posts', false, 'SELECT count(*) FROM badges JOIN posts ON userid = owneruserid');

CREATE PROCEDURE start_monitoring() LANGUAGE sql AS $$
	SELECT gmsketch.create_stream('badges', 'replayed.badges', 'userid');
	SELECT gmsketch.create_stream('posts', 'replayed.posts', 'owneruserid');
	SELECT gmsketch.monitor_join('badges joined to posts', 'badges', 'posts');
$$;
