-- Every object of the extension has a comment. Row and array types are parts of other objects.
SELECT count(*) > 80 AS has_objects,
	string_agg(pg_describe_object(classid, objid, 0), ', ') FILTER (WHERE description IS NULL) AS without_comment
FROM pg_depend AS member
LEFT JOIN pg_description ON (classoid, objoid) = (classid, objid)
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'gmsketch') AND deptype = 'e'
	AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (member.classid, member.objid, 'i'));
