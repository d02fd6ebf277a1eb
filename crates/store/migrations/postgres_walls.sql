-- Row-level security, for each table that has a tenant and no policy yet. It runs after the migrations.
-- A transaction sees the rows of the tenant that it names, all rows if it names '*', and none otherwise.
DO $$
DECLARE
    own CONSTANT text := 'current_setting(''scopewell.tenant'', true) IN (tenant, ''*'')';
    name text;
BEGIN
    FOR name IN
        SELECT relname FROM pg_class c
        WHERE relname = ANY (string_to_array(current_setting('scopewell.tables'), ' '))
          AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
          AND NOT relrowsecurity
          AND (relname = 'subscriptions' OR EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attname = 'tenant'))
    LOOP
        EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', name);
        EXECUTE format('CREATE POLICY own_tenant ON %I USING (%s)', name,
            CASE name WHEN 'subscriptions' THEN 'EXISTS (SELECT 1 FROM sessions WHERE id = session)' ELSE own END);
        IF name = 'epochs' THEN
            CREATE POLICY shared_epoch ON epochs FOR SELECT USING (tenant = '*');
        END IF;
    END LOOP;
END $$;
