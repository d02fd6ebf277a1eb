import {loader} from 'fumadocs-core/source';
import {docs} from '../.source/server';
import {i18n} from './i18n';

export const source = loader({baseUrl: '/learn', source: docs.toFumadocsSource(), i18n});
